"""Dies in the way that its argument names. libnative.so is python_native.c."""
import ctypes
import faulthandler
import os
import sys


def export_report(rows: list[str]) -> None:
    ctypes.CDLL("./libnative.so").save(None)


def import_orders() -> None:
    ctypes.CDLL("./libnative.so").save(None)


def read() -> None:
    ctypes.string_at(8, 4)


def give_up() -> None:
    ctypes.pythonapi.Py_FatalError(b"the ledger is torn")


def fail_in_extension() -> None:
    ctypes.PyDLL("./libnative.so").check_books()


def call_without_the_gil() -> None:
    ctypes.CDLL(None).PyThreadState_Get()


def caught() -> None:
    faulthandler.enable()
    read()


def stop() -> None:
    os.abort()


def release_none() -> None:
    while True:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(None))


def deadlock() -> None:
    import threading
    sys.setswitchinterval(100)
    ctypes.CDLL("./libnative.so").lock_books()
    threading.Thread(target=ctypes.PyDLL("./libnative.so").lock_books_watched).start()


arguments = [["first", "second"]] if sys.argv[1] == "export_report" else []
globals()[sys.argv[1]](*arguments)
