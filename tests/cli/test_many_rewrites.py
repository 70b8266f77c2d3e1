from scratch import LEAKY


def test_a_report_tries_only_so_many_rewrites_but_fix_applies_them_all(project):
    project.write("many.py", LEAKY * 10)
    reported = project.run("check", "--output-format", "json").json["diagnostics"]
    assert [found["fix"]["applicable"] for found in reported] == [True] * 8 + [False] * 2
    assert "`--fix` will try it" in reported[-1]["fix"]["reason"]
    assert project.run("check", "--fix").status == 0
