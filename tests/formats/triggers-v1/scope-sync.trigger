# For an oscilloscope: pulse output 0 on each error, and hold output 1 from the first.
# The first error while breakout input 2 is high also triggers.
state watch {
  on error and ext & 4 -> pulse output 0, set output 1, trigger
  on error -> pulse output 0, set output 1
}
