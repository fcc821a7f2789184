// The port to a USB core, which does the PHY, CRCs, addresses and data toggles.
//
// A transaction is a token, its answer a cycle later, and after an ACK one step per 32-bit word.
// To the host, a word comes a cycle after its step. Then comes `good`, unless the packet was
// damaged or the host did not acknowledge it.
package usb_pkg;
  import soc_pkg::*;

  typedef struct packed {
    logic starts;
    usb_token_e token;
    logic step;
    logic [31:0] data;
    logic good;
    logic [6:0] bytes;  // Of a packet to the device, with `good`
  } from_core_t;

  typedef struct packed {
    usb_answer_e answer;
    logic [9:0] bytes;
    logic [31:0] data;
  } to_core_t;
endpackage
