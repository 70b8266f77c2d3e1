"""A finding has either an applicable fix or the reason that it has none."""

import leaklint
from scratch import CHECKOUT, LEAKY, renaming_plugin

NO_TRANSFORM = "from sklearn.manifold import TSNE\n" + LEAKY.replace("StandardScaler()", "TSNE()")


def test_every_fixture_has_a_fix_or_a_reason(project):
    reported = project.report(str(CHECKOUT / "fixtures" / "LL103"), "--no-cache")["diagnostics"]
    assert reported
    for found in reported:
        assert bool(found["fix"] and found["fix"]["applicable"]) == (found["no_fix"] is None)


def test_the_reason_is_in_json_in_the_cache_and_in_the_python_api(project):
    project.write("a.py", NO_TRANSFORM)
    [first], [cached] = (project.report()["diagnostics"] for _ in range(2))
    assert first["fix"] is None
    assert "`TSNE`" in first["no_fix"]
    [direct] = leaklint.check_file(project.root / "a.py")
    assert cached["no_fix"] == first["no_fix"] == direct.no_fix


def test_a_failed_trial_is_the_reason(project):
    project.install("team", renaming_plugin("nowhere"))
    project.write("a.py", "print(legacy)\n")
    assert project.report()["diagnostics"][0]["no_fix"] == "it would leave `nowhere` undefined"


def test_an_unused_suppression_has_a_reason(project):
    project.write("a.py", "x = 1  # leaklint: ignore[LL101]\n")
    [found] = project.report("--select", "LL")["diagnostics"]
    assert "suppression comments" in found["no_fix"]
