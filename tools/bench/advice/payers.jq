# SPDX-License-Identifier: GPL-2.0
# Turns who-paid's results into the rows of a Markdown table.

include "table";
include "targets";

(.billed / .truth - 1) as $error
| [.payer, (.truth, .billed, $error | percent),
   verdict(at_most(.payer; "share"; 100 * ($error | fabs); 15))]
| row
