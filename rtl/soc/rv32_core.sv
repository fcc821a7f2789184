// An RV32IM CPU without a pipeline, with one bus for instructions and data.
//
// An instruction is executed in the cycle in which it arrives from the bus, and that cycle also
// asks for the next. A load, a store or a multiplication takes one more cycle, and a division 33
// more. With a bus that answers in the next cycle:
//
//   Cycle       0           1           2           3
//   state_q     Execute     Execute     LoadStore   Execute
//   answer_i    add         lw          its data    the next
//   request_o   fetch lw    read data   fetch       ...
//
// There are no interrupts or CSRs. An illegal instruction or a misaligned access halts the CPU,
// and the watchdog then restarts it.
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
    Start,      // Fetches the first instruction
    Execute,    // Waits for an instruction, and executes it
    LoadStore,  // Waits for the answer to a load or a store
    MulDiv,     // Waits for a product, a quotient or a remainder
    Halted      // Until the next reset
  } state_e;

  state_e state_q, state_d;
  word_t pc_q, pc_d;
  word_t registers_q[32];

  instruction_t instruction;
  word_t immediate;
  word_t a;  // The value of rs1
  word_t b;  // The value of rs2
  word_t address;  // The address for a load, a store or JALR
  logic writes_rd;
  word_t result;  // For rd
  logic muldiv_done;
  word_t muldiv_result;

  // What LoadStore and MulDiv still need of their instruction, which has left the bus by then.
  logic [4:0] rd_q;
  logic [2:0] funct3_q;
  logic [1:0] byte_offset_q;

  assign instruction = answer_i.data;
  assign immediate = immediate_of(instruction);
  assign a = instruction.rs1 == '0 ? '0 : registers_q[instruction.rs1];
  assign b = instruction.rs2 == '0 ? '0 : registers_q[instruction.rs2];
  assign address = a + immediate;

  rv32_muldiv u_muldiv (
      .clk_i,
      .start_i (state_q == Execute && state_d == MulDiv),
      .funct3_i(instruction.funct3),
      .a_i     (a),
      .b_i     (b),
      .done_o  (muldiv_done),
      .result_o(muldiv_result)
  );

  always_comb begin
    logic fetches;
    logic [1:0] size_mask;  // The address bits that are zero in an aligned access
    state_d = state_q;
    pc_d = pc_q;
    fetches = 1'b0;
    writes_rd = 1'b0;
    result = '0;
    request_o = '{data: b << 8 * address[1:0], address: address, default: '0};
    size_mask = {instruction.funct3[1], |instruction.funct3[1:0]};

    if (state_q == Execute && answer_i.done) begin
      fetches = 1'b1;
      writes_rd = 1'b1;
      pc_d = pc_q + 4;
      case (instruction.opcode)
        OpLui:   result = immediate;
        OpAuipc: result = pc_q + immediate;
        OpJal, OpJalr: begin
          result = pc_d;
          pc_d   = instruction.opcode == OpJal ? pc_q + immediate : {address[31:1], 1'b0};
        end
        OpBranch: begin
          writes_rd = 1'b0;
          if (branch_is_taken(instruction.funct3, a, b)) pc_d = pc_q + immediate;
        end
        OpImmediate: begin
          result = alu(instruction.funct3, instruction.funct3 == AluShiftRight && instruction[30],
                       a, immediate);
        end
        OpRegister: begin
          result = alu(instruction.funct3, instruction[30], a, b);
          if (instruction.funct7 == FunctMultiply) begin
            {fetches, writes_rd} = '0;
            state_d = MulDiv;
          end
        end
        OpLoad, OpStore: begin
          {fetches, writes_rd} = '0;
          request_o.valid = (address[1:0] & size_mask) == '0;
          state_d = request_o.valid ? LoadStore : Halted;
          if (instruction.opcode == OpStore) begin
            request_o.strobes = {{2{size_mask[1]}}, size_mask[0], 1'b1} << address[1:0];
          end
        end
        default: writes_rd = 1'b0;  // FENCE has nothing to wait for
      endcase
      if (!is_legal(instruction.opcode, instruction.funct3, instruction.funct7) || pc_d[1]) begin
        {fetches, writes_rd, request_o.valid} = '0;
        state_d = Halted;
      end
    end else if (state_q == LoadStore && answer_i.done) begin
      {fetches, writes_rd} = '1;
      result = load_result(funct3_q, byte_offset_q, answer_i.data);
    end else if (state_q == MulDiv && muldiv_done) begin
      {fetches, writes_rd} = '1;
      result = muldiv_result;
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
    // Instructions are fetched from aligned addresses, and only a store writes to the bus.
    assert (rst_i || state_q == Halted || pc_q[1:0] == '0);
    assert (rst_i || !request_o.valid || request_o.strobes == '0 || state_d == LoadStore);

    if (writes_rd) registers_q[state_q == Execute ? instruction.rd : rd_q] <= result;
    if (state_q == Execute) begin
      // A store's result goes to register 0, which is never read.
      rd_q <= instruction.opcode == OpStore ? '0 : instruction.rd;
      funct3_q <= instruction.funct3;
      byte_offset_q <= address[1:0];
    end
    state_q <= rst_i ? Start : state_d;
    pc_q <= rst_i ? StartAddress : pc_d;
  end
endmodule
