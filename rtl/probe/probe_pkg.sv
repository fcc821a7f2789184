// The types that pass between the parts of a probe, and the functions with which a generated top
// lays out its frames. docs/internals/probe.md has the overview.
//
// A frame's head is its header and its fields. In a stream's frame, the payload follows it.
package probe_pkg;
  import hw_pkg::*, engine_pkg::*, probe_spec_pkg::*;

  typedef logic [31:0] stamp_t;  // The low bits of a time in ns. A frame waits for less than 2 s

  typedef enum logic [1:0] {
    CarriesNothing,
    CarriesEthernet,
    CarriesInfiniband
  } carries_e;

  typedef enum logic [2:0] {
    EndingNone,     // More beats follow
    EndingWhole,
    EndingBroken,   // The bus was reset in the middle of the packet
    EndingTooLong,  // It has more than MaxPacketBytes, and the rest is left out
    EndingUnknown,  // In a waveform, the frame has an X or a Z
    EndingLost      // It is not recorded, and a gap counts it
  } ending_e;

  // BeatBytes bytes of a frame. The last beat has fewer, with zeros after them.
  typedef struct packed {
    ending_e ending;
    beat_count_t count;  // Of a last beat
    beat_data_t data;
  } channel_beat_t;

  // What the probe tells all of its channels.
  typedef struct packed {
    // In the bus's clock domain.
    logic bus_rst;     // The probe is in reset
    logic idle;        // No run is being recorded
    logic admits;      // The frames that start in this cycle are queued
    // In the engine's.
    logic engine_idle;
  } channel_ctrl_t;

  // What a channel tells the probe.
  typedef struct packed {
    // In the bus's clock domain.
    logic starts;      // A frame starts in this cycle
    logic has_room;
    logic half_full;
    logic crowded;     // Its queue is three quarters full
    // In the engine's.
    logic valid;
    channel_beat_t beat;
  } channel_t;

  // The channels whose frames started in one cycle, or a gap. A gap of no frames is a bus reset.
  typedef struct packed {
    stamp_t stamp;
    logic is_gap;
    logic [19:0] frames;  // One bit for each channel. In a gap, how many were lost
  } start_t;

  // What a queue's level means, as the members of channel_t. The level lags by two pushes, and a
  // packet that is lost needs one more entry to say so.
  function automatic logic [2:0] fullness(input int unsigned level, input int unsigned depth);
    return {level < depth - 4, level >= depth / 2, level >= depth / 4 * 3};
  endfunction

  // The layout of a head. host/probe/layout.cpp has the same rules.

  function automatic int unsigned round_up(input int unsigned value, input int unsigned step);
    return (value + step - 1) / step * step;
  endfunction

  // The first bit of a field, if the bits before `free` are taken. The engine compares words of 32
  // bits, so a field stays within one, or else ends with one.
  function automatic int unsigned place_field(input int unsigned free, input int unsigned bits);
    return free % 32 + bits <= 32 ? free :
        round_up(free, 32) + (bits > 32 ? round_up(bits, 32) - bits : 0);
  endfunction

  function automatic int unsigned head_bytes(input int unsigned bits, input bit has_payload);
    return round_up(bits, has_payload ? 8 * GranuleBytes : 8) / 8;
  endfunction

  function automatic logic [HeaderBits-1:0] frame_header(input logic [3:0] channel,
                                                         input int unsigned payload_at);
    return {4'(FrameVersion), channel, 8'(payload_at / GranuleBytes)};
  endfunction

  // For the ports of a signal that a design may lack.
  function automatic int unsigned at_least_one(input int unsigned bits);
    return bits == 0 ? 1 : bits;
  endfunction

  // For the description, as text with zeros in front.
  function automatic logic [8*10-1:0] ten_digits(input int unsigned number);
    logic [8*10-1:0] digits;
    int unsigned rest;
    rest = number;
    for (int i = 0; i < 10; i++) begin
      digits[8*i+:8] = "0" + 8'(rest % 10);
      rest = rest / 10;
    end
    return digits;
  endfunction

  function automatic logic [8*4-1:0] four_digits(input int unsigned number);
    return (8 * 4)'(ten_digits(number));
  endfunction
endpackage
