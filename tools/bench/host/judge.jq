# SPDX-License-Identifier: GPL-2.0
# Turns one scenario's runs, each [truth, bill], into a row of a Markdown table.

include "table";

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;

(map(.[0]) | median) as $truth
| (map(.[0] - $truth | fabs) | median) as $mad
| (map(.[1]) | median) as $bill
| ($bill / $truth - 1) as $error
| [$name, ($truth | ms), ($mad | ms), ($bill | ms), ($error | percent),
   (if $mad > $tolerance * $truth then "too noisy to tell"
    elif ($error | fabs) <= $tolerance then "met" else "missed" end)]
| row
