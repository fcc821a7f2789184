#include "rdma/mpi/ranks.hpp"

#include <mpi.h>

#include <list>

namespace ibscope::rdma {
namespace {

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, std::string message) override {
    sending_.remove_if([](Sending& sending) {
      int is_done = 0;
      MPI_Test(&sending.request, &is_done, MPI_STATUS_IGNORE);
      return is_done != 0;
    });
    Sending& sending = sending_.emplace_back(Sending{std::move(message), {}});
    MPI_Isend(sending.message.data(), static_cast<int>(sending.message.size()), MPI_BYTE, to, 0,
              MPI_COMM_WORLD, &sending.request);
  }

  std::optional<std::string> receive(int from) override {
    int is_there = 0;
    MPI_Status status{};
    MPI_Iprobe(from, 0, MPI_COMM_WORLD, &is_there, &status);
    if (is_there == 0) return std::nullopt;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    std::string message(bytes, '\0');
    MPI_Recv(message.data(), bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

  void finish() override {
    for (Sending& sending : sending_) MPI_Wait(&sending.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

 private:
  struct Sending {
    std::string message;
    MPI_Request request;
  };

  int rank_ = 0;
  int size_ = 1;
  std::list<Sending> sending_;
};

}  // namespace

Ranks* ibscope_join_ranks() { return new MpiRanks; }

}  // namespace ibscope::rdma
