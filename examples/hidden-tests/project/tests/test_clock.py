import unittest

from clock import minutes_until


class SameDay(unittest.TestCase):
    def test_a_later_tide(self):
        self.assertEqual(minutes_until("06:15", "08:00"), 105)
