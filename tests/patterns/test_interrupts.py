import signal
import threading
from contextlib import contextmanager

import pytest
from llvmlite import binding

from q2_patterns.runtime.work import parallel_map, progress, single_blas_thread


@pytest.fixture
def ctrl_c_as_at_a_terminal():
    """A job that a shell starts in the background ignores the signal."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@contextmanager
def once_llvm_is_locked(event):
    events = [event]
    callbacks = (lambda: events and events.pop()(), lambda: None)
    binding.ffi.register_lock_callback(*callbacks)
    try:
        yield
    finally:
        binding.ffi.unregister_lock_callback(*callbacks)


def test_ctrl_c_while_compiling_stops_the_action_and_frees_the_compiler(ctrl_c_as_at_a_terminal):
    @single_blas_thread
    def action():
        with once_llvm_is_locked(lambda: signal.raise_signal(signal.SIGINT)):
            binding.get_process_triple()
        threading.Event().wait(10)

    with pytest.raises(KeyboardInterrupt):
        action()
    other = threading.Thread(target=binding.get_process_triple, daemon=True)
    other.start()
    other.join(10)
    assert not other.is_alive()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("nest", [parallel_map, lambda step, items: [*map(step, progress(items))]])
def test_ctrl_c_stops_every_thread_between_its_steps(nest, ctrl_c_as_at_a_terminal):
    done, threads = [], threading.active_count()

    def step(number):
        done.append(threading.Event().wait(0.01))

    def task(number):
        nest(step, range(5))
        if number == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        nest(step, range(3000))

    with pytest.raises(KeyboardInterrupt):
        parallel_map(task, range(50), 2)
    assert len(done) < 3000
    assert threading.active_count() <= threads
