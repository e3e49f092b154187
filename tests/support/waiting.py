import time


def eventually(condition, seconds=90, explain=None, every=0.25):
    """Return the condition's first true value. A long wait looks less often, which spares the processor."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, explain() if explain else f"not within {seconds} s"
        time.sleep(max(every, min(waited / 4, 1)))
    return value
