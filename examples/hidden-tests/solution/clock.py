"""Times of day, written HH:MM."""


def minute_of_day(time: str) -> int:
    hours, minutes = time.split(":")
    return int(hours) * 60 + int(minutes)


def minutes_until(now: str, tide: str) -> int:
    """How long it is until the next time that the clock shows `tide`."""
    return (minute_of_day(tide) - minute_of_day(now)) % (24 * 60)
