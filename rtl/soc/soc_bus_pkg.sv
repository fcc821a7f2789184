// The controller's two buses.
package soc_bus_pkg;
  // Valid for one cycle. The answer comes in a later one, and no request comes before it.
  typedef struct packed {
    logic valid;
    logic [3:0] strobes;  // None for a read
    logic [31:0] address;
    logic [31:0] data;
  } request_t;

  typedef struct packed {
    logic done;
    logic [31:0] data;
  } answer_t;

  // To the generated register files.
  typedef struct packed {
    logic write;
    logic read;
    logic [15:0] address;
    logic [31:0] data;
  } reg_request_t;
endpackage
