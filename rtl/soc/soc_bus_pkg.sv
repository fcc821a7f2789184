// The controller's two buses: the CPU's, and the one that leads from there to the register files.
package soc_bus_pkg;
  // A request of the CPU is valid for one cycle, and its answer comes in a later one. The next
  // request comes in the cycle of that answer at the earliest.
  typedef struct packed {
    logic valid;
    logic [3:0] strobes;  // The bytes to write, or none for a read
    logic [31:0] address;
    logic [31:0] data;
  } request_t;

  typedef struct packed {
    logic done;  // For one cycle
    logic [31:0] data;
  } answer_t;

  // To all the generated register files. In the cycle after a read, the one that has the address
  // gives the value, and the others give zero.
  typedef struct packed {
    logic write;
    logic read;
    logic [15:0] address;
    logic [31:0] data;
  } reg_request_t;
endpackage
