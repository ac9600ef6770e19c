"""The counting of `make bench-causes`."""

import unittest

import causes


class Assignment(unittest.TestCase):
    def test_a_finding_with_two_suspects_leaves_room_for_one_with_one(self) -> None:
        self.assertEqual(causes.assign([["a", "b"], ["a"]]), {"b": 0, "a": 1})

    def test_a_bug_counts_once_and_a_finding_for_one_bug(self) -> None:
        self.assertEqual(len(causes.assign([["a"], ["a"], [], ["b", "c"]])), 2)
