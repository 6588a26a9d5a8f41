# SPDX-License-Identifier: GPL-2.0
# Turns each piece of advice that was followed into a row of a Markdown table.

include "table";

def fine_ms: . / 1e6 | fixed(2);

if .change == null then [.name, "none", (.before_ns | fine_ms), "", "", "", "missed"]
else (.predicted_ns / .after_ns - 1) as $error
	| [.name, "`" + (.change | sub("/sys/.*/"; ".../")) + "`", (.before_ns | fine_ms),
	   (.predicted_ns | fine_ms), (.after_ns | fine_ms), ($error | percent),
	   (if ($error | fabs) <= 0.15 then "met"
	    # Starting and ending the workload cost as much, and its own timing leaves them out.
	    elif [.after_ns, .predicted_ns] | max < 2e5 then "too small to tell"
	    else "missed" end)]
end
| row
