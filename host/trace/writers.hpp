#pragma once

// Whether a file is still being written. Who replaces such a file cuts off all that follows.
namespace ibscope::trace {

// Tells other ibscope processes, of any user and on any host, that we write the file, or have
// ended.
void announce_writing(int descriptor, bool is_writing);

// Whether any program has it open for writing. The descriptor must be open for reading only.
bool is_being_written(int descriptor);

// Whether it is empty, and open in this process or its parent. That is a file made for our output,
// as by mkstemp() or by "-o /dev/stdout > FILE".
bool is_held_for_us(int descriptor);

}  // namespace ibscope::trace
