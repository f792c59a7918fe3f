# The porous surface and the blades, heard 1.5 m away and 40 degrees below the rotor's plane.
set terminal pngcairo size 1000,800 font ",12"
set output "spectrum.png"
set datafile separator comma
set grid
set key top right
set style line 1 lw 2 lc "#1f5fa8"
set style line 2 lw 2 lc "#d95f02"
set style line 3 lw 1 lc "#555555" dt 2

set multiplot layout 2,1 title "Hovering rotor at 6000 rpm, observer \"below\""
set xlabel "Time (ms)"
set ylabel "Pressure (Pa)"
set offsets 0, 0, graph 0.3, 0
plot "sound/closed/pressure.csv" skip 1 using (1000 * $1):3 with lines ls 1 \
         title "Porous surface, closed", \
     "sound/blades/pressure.csv" skip 1 using (1000 * $1):3 with lines ls 2 title "Blades"

unset offsets
set xlabel "Frequency (Hz)"
set ylabel "SPL (dB re 20 µPa)"
set xrange [0:2400]
set xtics 200   # the blade-passing frequency
plot "sound/open/spl.csv" skip 2 using 1:3 with lines ls 3 title "Porous surface, open", \
     "sound/closed/spl.csv" skip 2 using 1:3 with lines ls 1 title "Porous surface, closed", \
     "sound/blades/spl.csv" skip 2 using 1:3 with lines ls 2 title "Blades"
unset multiplot
