#pragma once

#include <string>

// The files that one command reads and writes, so that no output replaces another of them.
namespace ibscope {

// Makes this process one command: from now on its inputs are remembered. A program that only uses
// the library may well read a file and later write it anew.
// With `replaces_nothing`, an output whose name is taken goes beside that file.
void begin_command(bool replaces_nothing);

// For whatever opens an input. Throws InputError if an output that is open would replace it.
void note_input(int descriptor, const std::string& name);

}  // namespace ibscope
