"""A headless run's work in this process, where a test need not wait for two to start."""

from sandbox.experiments.run import headless


class Listener:
    stopping, progress = False, None

    def __init__(self):
        self.notices = []
        self.notice = self.notices.append

    def watch(self, engine):
        pass

    def expect(self, timeout):
        pass


def run(world, ticks, *settings, seed=None, every=1, resume=False, tier="interpreted", **files):
    """Its summary, with the notices that it gave."""
    caller = Listener()
    source = {"world": world, "seed": seed, "tier": tier, "threads": None}
    outcome = headless.run(caller, source, list(settings), ticks, files, every, 1000, resume, None)
    return outcome["summary"] | {"notices": "\n".join(caller.notices)}
