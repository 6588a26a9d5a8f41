# SPDX-License-Identifier: GPL-2.0
# Judges figures against their targets. $held is the text of held.txt.

def held_limit($row; $figure):
	first($held | split("\n")[] | [splits(" *[|] *")] | select(.[:2] == [$row, $figure])
		| .[2] | tonumber) // null;

# Gives nothing if $value meets $target. An unknown value meets none.
def at_most($row; $figure; $value; $target):
	if ($value | type) != "number" or ($value | isnan) then {missed: "\($figure) unknown"}
	elif $value <= $target then empty
	elif $value <= (held_limit($row; $figure) // $target) then {held: $figure}
	else {missed: $figure} end;

def require($condition; $complaint): if $condition then empty else {missed: $complaint} end;

# Words the findings of those two for a table's last column.
def verdict(findings):
	[findings] as $all
	| [("missed", "held") as $state | [$all[][$state] | values] | select(length > 0)
		| "\($state): \(join(", "))"]
	| if length > 0 then join("; ") else "met" end;
