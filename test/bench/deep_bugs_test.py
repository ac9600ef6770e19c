"""The suite of deep bugs: its files, its lot, and how a bug is recognised."""

import dataclasses
import hashlib
import random
import tempfile
import unittest
from pathlib import Path

import deep_bugs
import deep_bugs_lot
import deep_bugs_replay
from deep_bugs import BadSuite, Bug

LEASE = Bug("raftkv", "lease", False, ("bug=lease-too-long",),
            Path("targets/raftkv/findings/lease-too-long.txt"), "stale-read\nread of", ("random",))


def entry(name: str, real: str = "false") -> str:
    return (f'[[bug]]  # A comment.\nname = "{name}"\nreal = {real}\nsettings = ["bug={name}"]\n'
            'schedule = "a.txt"\nmatch = \'.\'\nbaseline = "random,interval=1s"\n'
            'calibration = { "random" = [1, 4000] }\n')


class Files(unittest.TestCase):
    def setUp(self) -> None:
        self.targets = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, target: str, text: str) -> Path:
        (self.targets / target).mkdir(exist_ok=True)
        (self.targets / target / "a.txt").touch()
        path = self.targets / target / deep_bugs.FILE_NAME
        path.write_text(text)
        return path

    def halves(self) -> dict[str, str]:
        return {bug.name: bug.half for bug in deep_bugs.load(self.targets).bugs}

    def test_every_file_of_the_project_loads(self) -> None:
        listed = sum(path.read_text().count("[[bug]]")
                     for path in Path("targets").rglob(deep_bugs.FILE_NAME))
        self.assertEqual(len(deep_bugs.load().bugs), listed)

    def test_a_budget_is_of_its_target(self) -> None:
        self.write("a", "budget = 40\n" + entry("x"))
        self.write("b", entry("x"))
        suite = deep_bugs.load(self.targets)
        self.assertEqual((suite.budget("a"), suite.budget("b")), (40, deep_bugs.DEFAULT_BUDGET))

    def test_an_error_has_the_file_and_the_place(self) -> None:
        good = entry("x")
        for text, words in (
                (good + "name", "not TOML.*line 9|not TOML.*end of document"),
                (good + "log = []", r"bug 1 \(x\): `log` is unknown"),
                (good + "budget = 3", "`budget` is unknown"),
                ("budget = true\n" + good, "`budget` must be a positive number"),
                ("bugs = 1\n" + good, "`bugs` is unknown"),
                (good.replace("[[bug]]", "[bug]"), r"a line \[\[bug\]\]"),
                (good + good, r"bug 2 \(x\): an earlier bug has that name"),
                (good + "half = 'both'", "`half` must be reported or tuning"),
                (good + "logs = ['(']", "`logs` must be a list of Python regexes"),
                (good + "without = 'bug=none'", "`without` must be a list"),
                (good.replace("real = false\n", ""), "`real` is missing; give true or false"),
                (good.replace("random,", "adaptive,"), "`baseline` must be random or jepsen"),
                (good.replace("[1, 4000]", "[4000, 1]"), "`calibration` must be"),
                (good.replace("a.txt", "b.txt"), "there is no file .*b.txt")):
            path = self.write("a", text)
            with self.subTest(words), self.assertRaisesRegex(BadSuite, f"^{path}: .*({words})"):
                deep_bugs.load(self.targets)

    def test_any_value_loads_or_gives_such_an_error(self) -> None:
        draw = random.Random(1)
        values = ("1", "-1.5", "true", '""', '"a=b"', "[]", "[1]", '["("]', "[[]]", "{}", "{a = 1}",
                  "{a = [1]}", "1979-05-27", '"random"', "'\\'", "[{}]")
        loaded = 0
        for _ in range(300):
            key = draw.choice(list(deep_bugs.KEYS))
            lines = [line for line in entry("x").splitlines() if not line.startswith(key)]
            path = self.write("a", "\n".join([*lines, f"{key} = {draw.choice(values)}"]))
            try:
                loaded += len(deep_bugs.load(self.targets).bugs)
            except BadSuite as error:
                self.assertRegex(str(error), f"^{path}: bug 1.*`{key}`")
        self.assertTrue(0 < loaded < 300)

    def test_the_lot_alternates_in_its_order(self) -> None:
        def by_hash(names: str) -> list[str]:
            return sorted(names, key=lambda name: hashlib.sha256(name.encode()).hexdigest())

        self.write("a", "".join(map(entry, "mno")) + entry("p", "true"))
        self.write("b", entry("q") + "".join(entry(name, "true") for name in "rst"))
        deep_bugs_lot.draw(self.targets)
        order = ["p", *by_hash("rst"), *by_hash("mno"), "q"]
        self.assertEqual([self.halves()[name] for name in order], ["reported", "tuning"] * 4)

    def test_a_later_bug_moves_no_other(self) -> None:
        path = self.write("a", "".join(map(entry, "mno")))
        deep_bugs_lot.draw(self.targets)
        before, text = self.halves(), path.read_text()
        path.write_text(text + entry("first", "true"))
        self.assertEqual([bug.name for bug in deep_bugs_lot.draw(self.targets)], ["first"])
        self.assertEqual(self.halves(), {**before, "first": "reported"})
        self.assertTrue(path.read_text().startswith(text))


class Recognition(unittest.TestCase):
    def test_each_condition_can_refuse(self) -> None:
        expected = {
            dataclasses.replace(LEASE, logs=("not-leader..$",), without=("bug=none",)): "^$",
            dataclasses.replace(LEASE, match="^crash"): "`match` is not found",
            dataclasses.replace(LEASE, logs=("no such line",)): "no log has 'no such line'",
            dataclasses.replace(LEASE, without=("conformance=off",)): "also fails with",
        }
        answers = deep_bugs_replay.objections(list(expected), LEASE.schedule)
        for bug, words in expected.items():
            self.assertRegex(answers[bug], words)

    def test_bugs_that_are_not_told_apart(self) -> None:
        twin = dataclasses.replace(LEASE, name="twin", match=".")
        absent = dataclasses.replace(LEASE, name="absent", settings=("bug=none",))
        found = deep_bugs_replay.complaints(absent, [absent, twin])
        self.assertRegex("\n".join(found), "does not show it: its verdict is pass\n.*for twin;")
        self.assertEqual(deep_bugs_replay.complaints(twin, [absent, twin]), [])
