// The port to a USB device core, which handles the PHY, CRCs, addresses and data toggles.
//
// A transaction begins with `starts`, and the endpoint's answer is there a cycle later. After an
// ACK, the core gives one `step` for each 32-bit word. It ends with `good`, unless the packet was
// damaged or the host did not acknowledge it. This is a packet of two words to the host:
//
//   Cycle       0        1      2        3        later
//   From core   starts   step   step              good
//   To core              ACK    word 0   word 1
package usb_pkg;
  import soc_pkg::*;

  typedef struct packed {
    logic starts;
    usb_token_e token;  // Stays through the transaction
    logic step;
    logic [31:0] data;  // To the device, with `step`
    logic good;
    logic [6:0] bytes;  // Of a packet to the device, with `good`
  } from_core_t;

  typedef struct packed {
    usb_answer_e answer;
    logic [9:0] bytes;  // Of a packet to the host, with the answer
    logic [31:0] data;  // To the host, a cycle after `step`
  } to_core_t;
endpackage
