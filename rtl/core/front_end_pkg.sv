// The signals between the core and a front end. A front end is a module with its own inputs and
// these four ports:
//
//   input  logic            clk_i
//   input  front_end_ctrl_t ctrl_i
//   output protocol_t       protocol_o
//   output stream_t         streams_o[Directions]
//
// The bench simulates the core and the front end as separate models, and relies on one rule: the
// core drives ctrl_i from its flip-flops alone. A front end's outputs may depend on it at once.
//
// The wide fields of a struct come last, where they start on a machine word in simulation.
package front_end_pkg;
  import hw_pkg::*, engine_pkg::*;

  // The number that the host reads in the identity register. It is a constant.
  typedef logic [$bits(protocol_e)-1:0] protocol_t;

  typedef struct packed {
    logic rst;
    logic recording;  // While it is low, drop all events and keep none for later
    logic stopping;  // The run has been asked to stop, and waits for the events that have begun
    logic [Directions-1:0] ready;  // The engine has room. See `ingress` for beats in flight
    link_lanes_t [Directions-1:0] link_override;  // The host's choice of lane order and polarity
    logic [15:0] period;  // Of clk_i, in 1/256 ns
    fine_time_t now;  // Events are stamped with it. A time step shows here after two cycles
  } front_end_ctrl_t;

  // One direction's events, in order of time. What the engine has no room for must be counted in a
  // gap event.
  typedef struct packed {
    link_state_t link_state;  // For the host's status register; zero if there are no lanes
    logic busy;  // An event has been stamped, and its last beat has not passed yet
    logic valid;
    beat_t beat;
    layout_t layout;
  } stream_t;
endpackage
