"""A collection on a worker can deadlock the window, so only the UI thread may collect."""

import gc
import threading
import weakref


class Knot:
    def __init__(self):
        self.itself = self


def test_garbage_is_collected_and_never_on_a_worker(new_window, studio):
    app, threads = new_window().open(studio.frames, options=studio.options), set()

    def litter():
        return [weakref.ref(Knot(), note_thread) for _ in range(20 * gc.get_threshold()[0])]

    def note_thread(knot):
        threads.add(threading.current_thread())

    knots = []
    app.session.chores.submit(litter, knots.extend)
    app.wait(lambda: knots and knots[0]() is None)
    assert threads == {threading.main_thread()}
    app.window.close()
    assert gc.isenabled()
