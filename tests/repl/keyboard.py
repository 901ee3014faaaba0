"""The prompt on a keyboard and a clock of the test's own, so that a pause takes no time."""

import asyncio
from concurrent.futures import Future

from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.output import DummyOutput

from sandbox.live.client.requester import Requester
from sandbox.live.messages import Reply
from sandbox.repl.prompt import Prompt


class Loop(asyncio.SelectorEventLoop):
    now = 1000.0

    def time(self):
        return self.now


class Keyboard(Requester):
    """It is also the world's end of the link: it keeps the entries, and completes `wor`."""

    def __init__(self):
        super().__init__()
        self.entries, self.shown, self.left = [], [], False
        self.unanswered = None  # make it a list, and entries go on running

    def do(self, command, text):
        future = Future()
        if command == "evaluate":
            self.entries.append(text)
        if command == "evaluate" and self.unanswered is not None:
            self.unanswered.append(future)
        else:
            future.set_result(Reply(value=(3, [("world", "")]) if command == "complete" else None))
        return future

    def cancel(self, future=None):
        future.set_result(Reply(error="cancelled"))

    def press(self, *script):
        """Text arrives in one piece, a number is a pause in seconds, and a function is called."""
        with asyncio.Runner(loop_factory=Loop) as runner, create_pipe_input() as pipe:
            runner.run(self._press(script, pipe))
        return self

    async def _press(self, script, pipe):
        def show(lines):
            self.shown += [line.plain for line in lines]

        def leave():
            self.left = True

        prompt = Prompt(self, show, leave, input=pipe, output=DummyOutput())
        app, loop = prompt.app, asyncio.get_running_loop()
        app.max_render_postpone_time, app.min_redraw_interval = None, 60
        running = asyncio.create_task(app.run_async(handle_sigint=False))
        parser = Vt100Parser(app.key_processor.feed)
        await asyncio.sleep(0)
        for step in (0, *script, 0):
            if isinstance(step, str):
                parser.feed(step)
                app.context.copy().run(app.key_processor.process_keys)
            elif callable(step):
                step()
            else:
                end = loop.now + step
                for now in (0, loop.now + step / 4, loop.now + step / 2, end):
                    loop.now = max(loop.now, now)
                    for _ in range(5):
                        await asyncio.sleep(0)
                if step == 0:  # until every entry has had its turn
                    for _ in range(100):
                        await asyncio.sleep(0)
        self.text = prompt.buffer.text
        app.exit()
        await running


def typed(text, seconds=0.15):
    return [step for key in text for step in (key, seconds)]
