# SPDX-License-Identifier: GPL-2.0
# Turns the scenarios' results into the rows of a Markdown table.

include "table";

(.bill.total_ns / .truth_ns - 1) as $error
| (.bill.measured_ns / .truth_ns) as $seen
| [if .truth_ns < 20e6 then "truth under 20 ms" else empty end,
   if .bill.lower_bound then "not calibrated" else empty end,
   if ($error | fabs) > 0.05 then "total" else empty end,
   if $seen > 1 then "measured over the truth" else empty end,
   if (.tags | contains("direct")) and $seen < 0.85 then "measured under 85%" else empty end] as $missed
| [.name, (.truth_ns / .bare_ns | percent), (.truth_ns | ms), (.bill.total_ns | ms),
   ($error | percent), ($seen | percent),
   (if $missed == [] then "met" else "missed: " + ($missed | join(", ")) end)]
| row
