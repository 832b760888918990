"""Joining a Ray cluster, or starting a private one that talks to nothing outside this machine."""

import logging
import os
import threading
from concurrent.futures import Future
from unittest.mock import patch

from graph_agents.errors import GraphAgentsError

_PRIVATE = {
    # Despite its name, this is what keeps Ray on 127.0.0.1 on Linux too. Without it Ray finds the
    # machine's address by opening a socket to a public DNS server, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # at Ray's 15, any other busy program brings a job to a halt
}
_lock = threading.Lock()


def connect(workers: int) -> None:
    """Use this process's Ray, else the one at `RAY_ADDRESS`, else start one until the exit."""
    with _lock:
        import ray

        if ray.is_initialized():
            return
        started: Future[None] = Future()

        def hold() -> None:
            try:
                _start(workers)
            except Exception as error:
                reason = str(error).strip().partition("\n")[0]
                started.set_exception(GraphAgentsError(f"Cannot start or join Ray: {reason}"))
            else:
                started.set_result(None)
                threading.Event().wait()  # Linux ends Ray with the thread that started it

        threading.Thread(target=hold, name="ray", daemon=True).start()
        started.result()


def _start(workers: int) -> None:
    import ray.data
    from ray._private import node, ray_constants

    logging.getLogger("ray.data").setLevel(logging.ERROR)  # it narrates every job
    if os.environ.get("RAY_ADDRESS", "local") != "local":
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        ray.init(logging_level=logging.ERROR, log_to_driver=False)
        return
    os.environ.update(_PRIVATE)
    ray_constants.ENABLE_RAY_CLUSTER = False  # read when Ray was imported
    # Even with the dashboard and usage statistics off, the API server asks three clouds' metadata
    # services where it is. Ray has no setting for that, and Ray Data does not need the server.
    with patch.object(node.Node, "start_api_server"):
        ray.init(
            "local",
            num_cpus=workers,
            resources={"TPU": 0},  # Ray asks a metadata service about any that it finds
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
