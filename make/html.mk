$(BUILD)/objects/src/plots/html/page.o: src/plots/html/page.css
