# SPDX-License-Identifier: GPL-2.0
# Turns each piece of advice that was followed into a row of a Markdown table.

include "table";
include "targets";

def fine_ms: . / 1e6 | fixed(2);

if .change == null then [.name, "none", (.before_ns | fine_ms), "", "", "", "missed: no advice"]
else (.predicted_ns / .after_ns - 1) as $error
	| [.name, "`" + (.change | sub("/sys/.*/"; ".../")) + "`", (.before_ns | fine_ms),
	   (.predicted_ns | fine_ms), (.after_ns | fine_ms), ($error | percent),
	   # Starting and ending the workload cost as much, and its own timing leaves them out.
	   (if [.after_ns, .predicted_ns] | max < 2e5 then "too small to tell"
	    else verdict(at_most("\(.name): \(.change)"; "prediction"; 100 * ($error | fabs); 15)) end)]
end
| row
