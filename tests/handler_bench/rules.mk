.PHONY: bench-handler
bench-handler: all
	COREWALK_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/handler_bench/reaping.py
