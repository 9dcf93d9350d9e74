SCREENSHOTS ?= $(CURDIR)/dist/screenshots

# Every page and dialog, in each language and theme, and the README's two pictures.
.PHONY: screenshots
screenshots:
	mkdir -p "$(SCREENSHOTS)" docs/images
	SCREENSHOTS="$(SCREENSHOTS)" go -C e2e test -count=1 -timeout 20m -run '^TestScreens' ./desktop
	convert "$(SCREENSHOTS)/en-light-readme-dashboard.png" -strip -alpha off +dither -colors 255 docs/images/dashboard.png
	convert "$(SCREENSHOTS)/en-dark-readme-agents.png" -strip -alpha off +dither -colors 255 docs/images/agents.png
