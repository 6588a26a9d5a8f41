# SPDX-License-Identifier: GPL-2.0

PAGE := tools/perfx/render/page

# The assembler includes these, so the compiler does not list them.
$(BUILD)/obj/tools/perfx/render/html.o: $(wildcard $(PAGE)/*.js $(PAGE)/*.css)

lint: lint-page

lint-page:
	@$(if $(filter %.js,$(FILES)),scripts/deps page-lint && \
		NODE_PATH=/usr/share/nodejs eslint -f unix $(filter %.js,$(FILES)) && \
		tsc --allowJs --checkJs --noEmit --strict --target es2019 --typeRoots $(PAGE) \
			$(wildcard $(PAGE)/*.js tools/tests/*.js))

.PHONY: lint-page
