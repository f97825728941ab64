# BENCH chooses sections, and WORKLOADS the rows of `peers`: make bench BENCH=peers WORKLOADS=small
BENCH ?= peers growth triage pages values truth python go handler

.PHONY: bench
bench: all
ifneq ($(filter-out handler,$(BENCH)),)
	@COREWALK_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) -m bench.main \
		$(filter-out handler,$(BENCH)) $(addprefix --workload=,$(WORKLOADS))
endif
ifneq ($(filter handler,$(BENCH)),)
	@$(MAKE) --silent bench-handler
endif
