# SPDX-License-Identifier: GPL-2.0

PAGE := tools/perfx/render/page

# The assembler includes these, so the compiler does not list them.
$(BUILD)/obj/tools/perfx/render/html.o: $(wildcard $(PAGE)/*)

lint: lint-page

lint-page:
	@$(if $(filter %.js,$(FILES)),scripts/deps page-lint && \
		NODE_PATH=/usr/share/nodejs eslint -f unix $(filter %.js,$(FILES)) && \
		tsc --allowJs --checkJs --noEmit --strict --target es2019 --typeRoots $(PAGE) \
			$(wildcard $(PAGE)/*.js))
	@$(if $(filter %.py,$(FILES)),scripts/deps page-lint && \
		/usr/bin/python3 -m flake8 --max-line-length 110 $(filter %.py,$(FILES)) && \
		/usr/bin/python3 -m mypy --strict --no-error-summary --implicit-reexport \
			--allow-untyped-calls --cache-dir $(BUILD)/lint/mypy $(filter %.py,$(FILES)))

.PHONY: lint-page
