"""The comparison of guides: its statistics and bookkeeping on made-up results, and a real trial."""

import dataclasses
import itertools
import json
import random
import re
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Sequence

import guidance
import guidance_contest
import guidance_store
import guidance_trial
import ranks
from deep_bugs import Bug, Suite
from guidance_store import Cell
from guidance_trial import Guide, Result, Trial


def bug(name: str, setting: str, half: str = "reported", real: bool = False) -> Bug:
    return Bug("raftkv", name, real, (setting,), Path(), ".", ("random",), half=half)


SUITE = Suite((bug("a", "x=1", real=True), bug("b", "x=1"), bug("c", "x=2"),
               bug("lease-too-long", "x=1", "tuning")), {"raftkv": 100.0})


def plan(words: str, suite: Suite = SUITE) -> guidance.Experiment:
    return guidance.plan(guidance.read_options(words.split()), suite)


def made_up(cell: Cell) -> Result:
    """The default is 40, 100 and 2 times sooner than the baseline, which misses b. Every other
    guide takes thrice its time. It has thrice Jepsen's states, and as many blocks."""
    guide = cell.trial.guide
    if not cell.bug:
        return Result(100, 50, states=10 if guide.text else 30,
                      blocks=70 if guide.text == "" or guide.text.endswith(",code") else None)
    if guide.text == "random":
        return {"a": Result(40, 2000, True), "b": Result(100, 900),
                "c": Result(2, 100, True)}[cell.bug.name]
    return Result(1 if guide == Guide("") else 3, 20, True)


def all_done(experiment: guidance.Experiment) -> dict[Cell, Result]:
    return {cell: made_up(cell) for cells in guidance.pending(experiment, {}) for cell in cells}


def report(words: str, done: dict[Cell, Result]) -> str:
    text = guidance.report(guidance.read_options(words.split()), SUITE, plan(words), done, set())
    return re.sub(" +", " ", text)


def wins(first: Sequence[float], second: Sequence[float]) -> float:
    """Mann and Whitney's U."""
    return sum((a > b) + (a == b) / 2 for a in first for b in second)


class Statistics(unittest.TestCase):
    def test_samples_that_do_not_overlap(self) -> None:
        self.assertAlmostEqual(ranks.mann_whitney([1, 2, 3, 4, 5], [6, 7, 8, 9, 10]), 2 / 252)

    def test_only_misses_show_nothing(self) -> None:
        self.assertEqual(ranks.mann_whitney([5000] * 10, [5000] * 10), 1)

    def test_the_critical_value_for_ten_against_ten(self) -> None:
        """At the 5% level, U may be at most 23."""
        others = [float(value) for value in range(10)]
        for last, significant in ((2.5, True), (3.5, False)):
            sample = [-7, -6, -5, -4, -3, -2, -1, last, 20, 21]
            self.assertEqual(wins(sample, others), 23 if significant else 24)
            self.assertEqual(ranks.mann_whitney(sample, others) < 0.05, significant)

    def test_p_is_the_share_of_all_deals(self) -> None:
        draw = random.Random(1)
        for _ in range(50):
            size = draw.randint(1, 4)
            values = [draw.randint(0, 4) for _ in range(size + draw.randint(1, 4))]
            effects = [abs(wins([values[i] for i in chosen],
                                [v for i, v in enumerate(values) if i not in chosen])
                           - size * (len(values) - size) / 2)
                       for chosen in itertools.combinations(range(len(values)), size)]
            share = sum(effect >= effects[0] for effect in effects) / len(effects)
            self.assertAlmostEqual(ranks.mann_whitney(values[:size], values[size:]), share)

    def test_the_interval_widens_with_the_bugs_and_with_the_trials(self) -> None:
        for pairs in ([([2, 2], [1, 1]), ([8, 8], [1, 1])], [([2, 8], [1, 1])]):
            self.assertAlmostEqual(guidance_contest.ratio(pairs), 4)
            self.assertEqual([round(end, 6) for end in guidance_contest.interval(pairs)], [2, 8])


class Bookkeeping(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_bugs_share_a_trial_and_a_seed_is_finished_before_the_next(self) -> None:
        trials = guidance.pending(plan("--part bugs --count 2"), {})
        self.assertEqual([(cells[0].trial.seed, cells[0].trial.guide.text,
                           "".join(cell.bug.name for cell in cells if cell.bug))
                          for cells in trials],
                         [(seed, guide, names) for seed in (1000, 1001) for names in ("ab", "c")
                          for guide in ("", "random")])

    def test_the_easy_bugs_are_those_that_are_not_deep(self) -> None:
        names = [contest.bug.name for contest in plan("--half easy").to_run if contest.bug]
        self.assertIn("vote-not-saved", names)
        self.assertNotIn("lease-too-long", names)

    def test_the_halves_keep_their_bugs_and_seeds_apart(self) -> None:
        for words in ("--seed 999", "--half tuning --seed 995", "--half tuning --bugs a", "redis"):
            with self.subTest(words), self.assertRaises(guidance.BadChoice):
                plan(words)
        with self.assertRaisesRegex(guidance.BadChoice, "make deep-bugs-lot"):
            plan("", Suite((bug("a", "x=1"), bug("b", "x=1", half="")), {}))

    def test_what_is_done_again(self) -> None:
        def left(words: str, keeps: bool = False, suite: Suite = SUITE) -> list[str]:
            experiment = plan(f"--bugs a --count 1 {words}", suite)
            done, _ = guidance.load_kept(experiment, self.folder, keeps)
            return [cells[0].trial.guide.text for cells in guidance.pending(experiment, done)]

        def save(build: str) -> None:
            for cell, result in all_done(plan("--bugs a b --count 1")).items():
                guidance_store.save(self.folder, cell, result, build, b"")

        save(guidance_store.build_of("raftkv"))
        self.assertEqual(left(""), [])
        self.assertEqual(left("--time 5"), ["", "random"])
        self.assertEqual(left("--guides no-checkpoints"), [""])
        narrower = Suite((dataclasses.replace(SUITE.bugs[0], match="crash"),), SUITE.budgets)
        self.assertEqual(left("", suite=narrower), ["", "random"])
        save("another")
        self.assertEqual((left(""), left("", keeps=True)), (["", "random"], [""]))

    def test_the_ledger_is_read_in_whole_lines(self) -> None:
        lines = [{"start": True}, {"verdict": "pass"}, {"from_memory": True},
                 {"verdict": "finding", "signature": "crash",
                  "failure": {"message": "m", "schedule": "failures/f"}}]
        text = "".join(json.dumps(line) + "\n" for line in lines)
        ledger = guidance_trial.Ledger(self.folder / "ledger")
        failures = []
        for size in range(len(text) + 1):
            ledger.path.write_text(text[:size])
            failures += ledger.new_failures()
        self.assertEqual(failures, [guidance_trial.Failure(2, "crash", "m", "failures/f")])


class Report(unittest.TestCase):
    def setUp(self) -> None:
        self.done = all_done(plan("--ablation"))

    def test_the_figures(self) -> None:
        text = report("--ablation", self.done)
        for words in ("| raftkv/a | default | 10/10 | 1.00 | 1.00 | 20 | 40.00 | 1.1e-05 |",
                      "| | random | 0/10 | 100.00 | 100.00 | 900 | baseline | |",
                      "| default | 20.00 (2.00 to 100.00) | 40.00 (40.00 to 40.00) | "
                      "14.14 (2.00 to 100.00) | 2.00 (raftkv/c) | 0/30 |",
                      "The baseline has 10 such cells of 30.",
                      "on 1 of 3 bugs. It was not on raftkv/c. The budget was too short to tell on "
                      "raftkv/b.", "| no-checkpoints | 30/30 | 3.00 (3.00 to 3.00) | 6.67 |"):
            self.assertIn(words, text)

    def test_the_goals(self) -> None:
        def verdicts(words: str) -> list[str]:
            return [line.split(" | ", 1)[1].removesuffix(" |")
                    for line in report(words, self.done).splitlines()[-4:]]

        self.assertEqual(verdicts(""),
                         ["20.00 | met", "2.00 | met", "3.00 | met", "1.00 | not met"])
        self.assertEqual(verdicts("--bugs c"),
                         ["2.00 | not met in a partial experiment",
                          "2.00 | met in a partial experiment", *["- | not measured"] * 2])
        self.assertEqual(verdicts("--count 9")[2], "3.00 | met in a partial experiment")
        self.done.update({cell: Result(5, 1, True) for cell in self.done
                          if cell.bug and not cell.trial.guide.text})
        self.assertEqual(verdicts("")[:2], ["4.00 | not met", "0.40 | not met"])
        self.assertNotIn("mostly missed", report("", self.done))
        self.done.update({plan("").bugs[1].cells(seed)["default"]: Result(100, 1)
                          for seed in range(1000, 1006)})
        self.assertIn("It mostly missed raftkv/b,", report("", self.done))

    def test_a_seed_counts_only_when_every_guide_has_it(self) -> None:
        del self.done[plan("").bugs[0].cells(1003)["random"]]
        text = report("", self.done)
        self.assertIn("| raftkv/a | default | 9/9 |", text)
        self.assertIn("| raftkv/b | default | 10/10 |", text)
        self.assertIn("No seed has been finished", report("", {}))

    def test_the_better_baseline_counts(self) -> None:
        contest = plan("--half easy").bugs[0]
        for better in contest.baselines:
            done = {cell: Result(1 if label == better else 2, 1, True)
                    for label, cell in contest.cells(1).items()}
            self.assertEqual(guidance_contest.standings([contest], [1], done)[0].baseline, better)


class RealTrial(unittest.TestCase):
    def test_a_hit_must_pass_its_replays_and_a_miss_takes_the_budget(self) -> None:
        wanted = Bug("raftkv", "wanted", False, ("bug=vote-not-saved",), Path(), ".", (),
                     without=("bug=none",))
        other = dataclasses.replace(wanted, name="other", logs=("no such line",))
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "trial")
        trial = Trial("raftkv", wanted.settings, Guide("random"), 1, 60)
        [(hit, schedule)] = guidance_trial.run(trial, [wanted], folder, threading.Event())
        self.assertTrue(hit.hit and schedule and 0 < hit.seconds < 60)
        # The same seed gives the same failure again.
        trial = dataclasses.replace(trial, budget=1.5 * hit.seconds)
        [(miss, schedule)] = guidance_trial.run(trial, [other], folder, threading.Event())
        self.assertEqual((miss.hit, miss.seconds, schedule), (False, trial.budget, b""))
