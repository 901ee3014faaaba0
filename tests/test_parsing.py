"""The reloading thread and the ticking thread both parse Python."""

import gc
import threading

from sandbox import parsing


def test_a_parse_survives_another_thread_parsing_in_the_midst_of_it():
    ours, collections = threading.current_thread(), []

    def let_another_parse(phase, _):
        if phase == "start" and threading.current_thread() is ours and not collections:
            collections.append(other := threading.Thread(target=parsing.parse, args=("1",)))
            other.start()
            other.join()

    length = gc.get_threshold()[0] + 1000  # enough to set off a collection
    text = repr([[number] for number in range(length)])
    gc.collect(0)
    gc.callbacks.append(let_another_parse)
    try:
        assert parsing.literal(text)[-1] == [length - 1]
    finally:
        gc.callbacks.remove(let_another_parse)
    assert collections
