// The encodings of RV32IM, and what can be worked out from an instruction's bits alone.
package rv32_pkg;
  typedef logic [31:0] word_t;

  typedef enum logic [6:0] {
    OpLoad      = 7'b0000011,
    OpFence     = 7'b0001111,
    OpImmediate = 7'b0010011,
    OpAuipc     = 7'b0010111,
    OpStore     = 7'b0100011,
    OpRegister  = 7'b0110011,
    OpLui       = 7'b0110111,
    OpBranch    = 7'b1100011,
    OpJalr      = 7'b1100111,
    OpJal       = 7'b1101111
  } opcode_e;

  typedef struct packed {
    logic [6:0] funct7;
    logic [4:0] rs2;
    logic [4:0] rs1;
    logic [2:0] funct3;
    logic [4:0] rd;
    logic [6:0] opcode;
  } instruction_t;

  // funct3 of the arithmetic instructions.
  typedef enum logic [2:0] {
    AluAdd,
    AluShiftLeft,
    AluLess,
    AluLessUnsigned,
    AluXor,
    AluShiftRight,
    AluOr,
    AluAnd
  } alu_op_e;

  // Their funct7, where it is not zero.
  localparam logic [6:0] FunctAlternate = 7'h20;  // SUB and SRA
  localparam logic [6:0] FunctMultiply = 7'h01;  // The M extension

  function automatic word_t immediate_of(input word_t bits);
    case (bits[6:0])
      OpStore: return {{20{bits[31]}}, bits[31:25], bits[11:7]};
      OpBranch: return {{20{bits[31]}}, bits[7], bits[30:25], bits[11:8], 1'b0};
      OpJal: return {{12{bits[31]}}, bits[19:12], bits[20], bits[30:21], 1'b0};
      OpLui, OpAuipc: return {bits[31:12], 12'b0};
      default: return {{20{bits[31]}}, bits[31:20]};
    endcase
  endfunction

  function automatic logic is_legal(input logic [6:0] opcode, input logic [2:0] funct3,
                                    input logic [6:0] funct7);
    logic in_base_set;
    in_base_set = funct7 == '0 ||
        (funct7 == FunctAlternate && funct3 inside {AluAdd, AluShiftRight});
    case (opcode)
      OpLui, OpAuipc, OpJal, OpFence: return 1'b1;
      OpJalr: return funct3 == '0;
      OpBranch: return funct3[2:1] != 2'b01;
      OpLoad: return funct3 inside {3'd0, 3'd1, 3'd2, 3'd4, 3'd5};  // LB, LH, LW, LBU, LHU
      OpStore: return funct3 <= 3'd2;  // SB, SH, SW
      OpImmediate: return in_base_set || funct3[1:0] != 2'b01;  // Only shifts have a funct7
      OpRegister: return in_base_set || funct7 == FunctMultiply;
      default: return 1'b0;
    endcase
  endfunction

  function automatic word_t alu(input logic [2:0] funct3, input logic alternate, input word_t a,
                                input word_t b);
    case (funct3)
      AluAdd: return alternate ? a - b : a + b;
      AluShiftLeft: return a << b[4:0];
      AluLess: return word_t'($signed(a) < $signed(b));
      AluLessUnsigned: return word_t'(a < b);
      AluXor: return a ^ b;
      AluShiftRight: return word_t'($signed({alternate && a[31], a}) >>> b[4:0]);
      AluOr: return a | b;
      default: return a & b;  // AluAnd
    endcase
  endfunction

  // In funct3, bit 2 asks for "less" in place of "equal", bit 1 for unsigned, and bit 0 negates.
  function automatic logic branch_is_taken(input logic [2:0] funct3, input word_t a,
                                           input word_t b);
    return funct3[0] ^ (!funct3[2] ? a == b : funct3[1] ? a < b : $signed(a) < $signed(b));
  endfunction

  // In funct3, bits 1:0 give the size, and bit 2 asks for no sign extension.
  function automatic word_t load_result(input logic [2:0] funct3, input logic [1:0] byte_offset,
                                        input word_t data);
    word_t shifted;
    shifted = data >> 8 * byte_offset;
    case (funct3[1:0])
      2'd0: return {{24{shifted[7] && !funct3[2]}}, shifted[7:0]};
      2'd1: return {{16{shifted[15] && !funct3[2]}}, shifted[15:0]};
      default: return shifted;
    endcase
  endfunction
endpackage
