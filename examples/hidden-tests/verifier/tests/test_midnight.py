import unittest

from clock import minutes_until


class Midnight(unittest.TestCase):
    def test_a_tide_after_midnight(self):
        self.assertEqual(minutes_until("23:50", "00:10"), 20)

    def test_a_tide_that_has_just_passed(self):
        self.assertEqual(minutes_until("12:01", "12:00"), 1439)

    def test_a_tide_right_now(self):
        self.assertEqual(minutes_until("00:00", "00:00"), 0)
