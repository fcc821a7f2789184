// An RV32IM CPU with one bus. An instruction runs in the cycle that it arrives, and asks for the
// next; loads, stores and products take a cycle more.
//
// There are no interrupts or CSRs. An illegal instruction or a misaligned access halts it, and the
// watchdog does the rest.
module rv32_core
  import rv32_pkg::*, soc_bus_pkg::*;
#(
    parameter word_t StartAddress = '0
) (
    input  logic     clk_i,
    input  logic     rst_i,
    output request_t request_o,
    input  answer_t  answer_i
);
  typedef enum logic [2:0] {
    Start,
    Execute,
    Access,
    Arithmetic,
    Halted
  } state_e;

  state_e state_q, state_d;
  word_t registers_q[32];
  word_t pc_q, pc_d, immediate, a, b, address, result, arithmetic_result;
  instruction_t instruction;
  logic writes, arithmetic_done;
  // Of the instruction that waits for its data.
  logic [4:0] rd_q;
  logic [2:0] funct3_q;
  logic [1:0] lane_q;

  assign instruction = answer_i.data;
  assign immediate = immediate_of(instruction);
  assign a = instruction.rs1 == '0 ? '0 : registers_q[instruction.rs1];
  assign b = instruction.rs2 == '0 ? '0 : registers_q[instruction.rs2];
  assign address = a + immediate;

  rv32_muldiv u_muldiv (
      .clk_i,
      .start_i (state_q == Execute && state_d == Arithmetic),
      .funct3_i(instruction.funct3),
      .a_i     (a),
      .b_i     (b),
      .done_o  (arithmetic_done),
      .result_o(arithmetic_result)
  );

  always_comb begin
    logic fetches;
    logic [1:0] size_mask;
    state_d = state_q;
    pc_d = pc_q;
    fetches = 1'b0;
    writes = 1'b0;
    result = '0;
    request_o = '{data: b << 8 * address[1:0], address: address, default: '0};
    size_mask = {instruction.funct3[1], |instruction.funct3[1:0]};

    if (state_q == Execute && answer_i.done) begin
      fetches = 1'b1;
      writes  = 1'b1;
      pc_d    = pc_q + 4;
      case (instruction.opcode)
        OpLui:   result = immediate;
        OpAuipc: result = pc_q + immediate;
        OpJal, OpJalr: begin
          result = pc_d;
          pc_d   = instruction.opcode == OpJal ? pc_q + immediate : {address[31:1], 1'b0};
        end
        OpBranch: begin
          writes = 1'b0;
          if (branch_is_taken(instruction.funct3, a, b)) pc_d = pc_q + immediate;
        end
        OpImmediate: begin
          result = alu(instruction.funct3, instruction.funct3 == 3'd5 && instruction[30], a,
                       immediate);
        end
        OpRegister: begin
          result = alu(instruction.funct3, instruction[30], a, b);
          if (instruction.funct7 == FunctMultiply) begin
            {fetches, writes} = '0;
            state_d = Arithmetic;
          end
        end
        OpLoad, OpStore: begin
          {fetches, writes} = '0;
          request_o.valid = (address[1:0] & size_mask) == '0;
          state_d = request_o.valid ? Access : Halted;
          if (instruction.opcode == OpStore) begin
            request_o.strobes = {{2{size_mask[1]}}, size_mask[0], 1'b1} << address[1:0];
          end
        end
        default: writes = 1'b0;
      endcase
      if (!is_legal(instruction.opcode, instruction.funct3, instruction.funct7) || pc_d[1]) begin
        {fetches, writes, request_o.valid} = '0;
        state_d = Halted;
      end
    end else if (state_q == Access && answer_i.done) begin
      {fetches, writes} = '1;
      result = loaded(funct3_q, lane_q, answer_i.data);
    end else if (state_q == Arithmetic && arithmetic_done) begin
      {fetches, writes} = '1;
      result = arithmetic_result;
    end else if (state_q == Start) begin
      fetches = !rst_i;
    end

    if (fetches) begin
      state_d = Execute;
      request_o.valid = 1'b1;
      request_o.address = pc_d;
    end
  end

  always_ff @(posedge clk_i) begin
    if (writes) registers_q[state_q == Execute ? instruction.rd : rd_q] <= result;
    if (state_q == Execute) begin
      // What is written to register 0 is never read.
      rd_q <= instruction.opcode == OpStore ? '0 : instruction.rd;
      funct3_q <= instruction.funct3;
      lane_q <= address[1:0];
    end
    state_q <= rst_i ? Start : state_d;
    pc_q <= rst_i ? StartAddress : pc_d;
  end
endmodule
