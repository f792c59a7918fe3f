# FW-H from the model against the solver's own pressure at the same point.
set terminal pngcairo size 1000,480 font ",12"
set output "monopole.png"
set title "Pulsating sphere, 500 Hz, heard at 0.79 m"
set xlabel "Time (ms)"
set ylabel "Pressure (Pa)"
set key above right
set grid

probe = "< sed 's/^ *//; s/  */,/g' postProcessing/probe/0/p"
set datafile separator comma
plot probe using (1000 * $1):($2 - 101325) every 5 with points pt 6 lc "#d95f02" \
         title "Probe in the solver", \
     "sound/pressure.csv" skip 1 using (1000 * $1):2 with lines lw 2 lc "#1f5fa8" \
         title "FW-H from the model"
