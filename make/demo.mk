.PHONY: demo
demo:
	@scripts/packages.sh build demo
	@+$(SUBMAKE) all
	@$(BUILD)/cachecheck lesson rows-vs-columns --plot $(BUILD)/rows-vs-columns.png
	@echo "The picture is $(BUILD)/rows-vs-columns.png"
