# SPDX-License-Identifier: GPL-2.0
# Draws all the scenarios' results as SVG: each bill's parts, as shares of its true cost.

def left: 220;
def full: 440;
def top: 56;
def row: 19;
def parts: [["measured_ns", "measured", "#2a6fb0"], ["estimated_ns", "estimated", "#e8a33d"],
	["recorder_ns", "recorder", "#59a14f"]];
def text(x; y; anchor): "<text x='\(x)' y='\(y)' text-anchor='\(anchor)'>\(. | @html)</text>";
def box(x; y; width; fill): "<rect x='\(x)' y='\(y)' width='\(width)' height='13' fill='\(fill)'/>";

(top + length * row) as $bottom
| "<svg xmlns='http://www.w3.org/2000/svg' width='800' height='\($bottom + 12)' font-family='sans-serif' font-size='12'>",
  "<rect width='100%' height='100%' fill='white'/>",
  "<rect x='\(left + full * 0.97)' y='\(top - 6)' width='\(full * 0.06)' height='\(length * row + 6)' fill='#e4e4e4'/>",
  (parts | to_entries[] | (left + .key * 110) as $x
	| box($x; 12; 13; .value[2]), (.value[1] | text($x + 18; 23; "start"))),
  ("true cost, within 3%" | text(left + full; top - 12; "middle")),
  (to_entries[] | (top + .key * row) as $y | .value as $run
	| ($run.name | text(left - 8; $y + 11; "end")),
	  (foreach parts[] as $part ({x: left, width: 0};
		{x: (.x + .width), width: (($run.bill[$part[0]] // 0) / $run.truth_ns * full | round)};
		box(.x; $y; .width; $part[2]))),
	  ("\($run.bill.total_ns / $run.truth_ns * 100 | round)%" | text(790; $y + 11; "end"))),
  "<line x1='\(left + full)' x2='\(left + full)' y1='\(top - 6)' y2='\($bottom)' stroke='black'/>",
  "</svg>"
