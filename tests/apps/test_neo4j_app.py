from integrations.neo4j import app


def test_from_an_empty_server_to_a_first_answer(neo4j, monkeypatch, capsys):
    monkeypatch.setenv("NEO4J_PASSWORD", neo4j.auth[1])
    app.main(neo4j.uri)
    loaded, answer, *_ = capsys.readouterr().out.splitlines()
    [[edges]] = neo4j.run("MATCH ()-[r]->() RETURN count(r)")
    assert loaded.endswith(f" {edges} edges.")
    assert answer == "1 answer: Brightwater"
