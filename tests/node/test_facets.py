"""What the pool can be browsed by."""


def add(node, task, *names, framework=""):
    lesson = {"task": task, "workflow": [task.lower()], "framework": framework}
    node.add([lesson | {"scope": {"repo": "."}} if names else lesson], place={"repository": list(names)})


def test_a_repository_is_listed_once_whatever_its_clones_call_it(team):
    node = team.founder
    add(node, "Build", "example.org/acme/web", "commit:a1")
    add(node, "Deploy", "example.org/acme/web", "example.org/maya/web", "commit:a1")
    # With no remote, its label is the folder's name, which is not among the names that its units carry.
    add(node, "Migrate", "name:billing", "commit:b2")
    add(node, "Tidy", framework="Codex")

    facets = node.facets()
    assert [(each["name"], each["units"]) for each in facets["repositories"]] == [
        ("billing", 1),
        ("example.org/acme/web", 2),
    ]
    found = [{unit["task"] for unit in node.list(repo=each["id"])} for each in facets["repositories"]]
    assert found == [{"Migrate"}, {"Build", "Deploy"}]
    assert facets["frameworks"] == ["Codex"]
    assert [unit["task"] for unit in node.list(framework="codex")] == ["Tidy"]
