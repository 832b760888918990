import pytest

from integrations.chroma import app


@pytest.mark.parametrize("on_server", [False, True])
def test_the_app_finds_the_nearest_texts(on_server, chroma_url, capsys):
    app.main(chroma_url if on_server else None)
    recipe, planets = capsys.readouterr().out.splitlines()
    assert recipe.startswith("a recipe: Simmer")
    assert planets.startswith("planets: Saturn")
