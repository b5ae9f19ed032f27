// TensorMath on ATen. Each kind of kernel takes milliseconds to load, so the
// paths that most outputs take use few kinds.

#include "Bridge.h"

namespace kassay {
namespace {

constexpr int64_t PieceElements = 1 << 26;

/// Calls \p Visit on corresponding pieces of \p A and \p B, in logical order.
template <typename Function>
void forEachPiece(const at::Tensor &A, const at::Tensor &B, Function &&Visit) {
  if (A.numel() <= PieceElements) {
    if (A.numel() > 0)
      Visit(A, B);
    return;
  }
  int64_t Rows = A.size(0), Step = PieceElements / (A.numel() / Rows);
  for (int64_t Row = 0; Row < Rows; Row += std::max<int64_t>(Step, 1))
    if (Step == 0)
      forEachPiece(A.select(0, Row), B.select(0, Row), Visit);
    else
      Visit(A.slice(0, Row, Row + Step), B.slice(0, Row, Row + Step));
}

/// \p T in a type that has all of ATen's arithmetic.
at::Tensor widen(const at::Tensor &T) {
  if (T.is_complex())
    return T;
  return !T.is_floating_point() ? T.to(at::kDouble)
         : T.element_size() < 4 ? T.to(at::kFloat)
                                : T;
}

double normOf(const at::Tensor &T, double Order) {
  return at::linalg_vector_norm(T, Order).item<double>();
}

double sumOfSquares(const at::Tensor &T) {
  // The CPU's norm adds up in the tensor's own type, and in order.
  double Norm = T.is_cpu() ? 0 : normOf(T, 2);
  // Squares leave the range of a float long before the values do.
  if (!(Norm > 1e-12 && Norm < 1e18))
    Norm = normOf(T.abs().to(at::kDouble), 2);
  return Norm * Norm;
}

Difference comparePiece(const at::Tensor &RawExpected,
                        const at::Tensor &RawActual, Tolerance Within) {
  Difference Found;
  bool Inexact = RawExpected.is_floating_point() || RawExpected.is_complex();
  if (!Inexact && at::equal(RawExpected, RawActual))
    return Found;
  at::Tensor Expected = widen(RawExpected);
  at::Tensor Actual = widen(RawActual).to(Expected.scalar_type());
  at::Tensor Error = Expected - Actual;
  Found.MaxError = Found.MaxMatchedError = normOf(Error, INFINITY);
  auto Accept = [&] {
    Found.SquaredError = Found.MaxMatchedError > 0 ? sumOfSquares(Error) : 0;
    return Found;
  };
  if (Inexact && Found.MaxError <= Within.Absolute)
    return Accept();
  Error = Error.abs();
  if (Inexact && std::isfinite(Found.MaxError) &&
      at::sub(Error, (Within.Upstream ? Actual : Expected).abs(),
              Within.Relative)
              .max()
              .item<double>() <= Within.Absolute)
    return Accept();

  at::Tensor Wrong =
      (!Inexact ? RawExpected.eq(RawActual)
       : Within.Upstream
           ? at::isclose(Expected, Actual, Within.Relative, Within.Absolute)
           : at::isclose(Actual, Expected, Within.Relative, Within.Absolute,
                         /*equal_nan=*/true))
          .logical_not_()
          .contiguous();
  Found.MaxError = Error.nan_to_num_(0, INFINITY).max().item<double>();
  Found.MaxMatchedError = normOf(Error.masked_fill_(Wrong, 0), INFINITY);
  Found.Mismatches = at::count_nonzero(Wrong).item<int64_t>();
  if (Found.Mismatches) {
    Found.Index = Wrong.view(at::kByte).argmax().item<int64_t>();
    auto At = [&](const at::Tensor &T) {
      return T.reshape(-1)[Found.Index].item().toComplexDouble().real();
    };
    Found.Expected = At(Expected);
    Found.Actual = At(Actual);
  }
  return Accept();
}

std::vector<double> toVector(const at::Tensor &T) {
  at::Tensor Host = T.cpu();
  Host = (Host.is_complex() ? Host.abs() : Host).to(at::kDouble).contiguous();
  return {Host.data_ptr<double>(), Host.data_ptr<double>() + Host.numel()};
}

/// An odd step, so that a sample does not stay in one column of a matrix.
int64_t stepFor(int64_t Elements, int64_t Count) {
  return Elements <= Count ? 1 : (Elements / Count + 1) | 1;
}

/// The elements of \p T in memory order if it is dense, else its first piece.
at::Tensor inMemoryOrder(const at::Tensor &T) {
  if (T.is_non_overlapping_and_dense())
    return T.as_strided({T.numel()}, {1});
  at::Tensor First;
  forEachPiece(T, T, [&](const at::Tensor &Piece, const at::Tensor &) {
    if (!First.defined())
      First = Piece.reshape(-1);
  });
  return First;
}

class TorchMath : public TensorMath {
public:
  explicit TorchMath(at::Device Device) : Device(Device) {}

  bool isType(const std::string &DType, int64_t ElementBytes) override {
    const auto &Types = c10::getStringToDtypeMap();
    auto Found = Types.find(DType);
    return Found != Types.end() && !c10::isQIntType(Found->second) &&
           int64_t(c10::elementSize(Found->second)) == ElementBytes;
  }

  Tensor clone(const Tensor &From) override {
    return guarded([&] { return describe(of(From).clone(), From.Name); });
  }

  Tensor affine(const Tensor &From, double Scale, double Shift) override {
    return guarded(
        [&] { return describe(of(From).mul(Scale).add_(Shift), From.Name); });
  }

  void copy(const Tensor &Into, const Tensor &From) override {
    guarded([&] { of(Into).copy_(of(From)); });
  }

  void fill(const Tensor &Into, double Value) override {
    guarded([&] { of(Into).fill_(Value); });
  }

  bool equal(const Tensor &A, const Tensor &B) override {
    return guarded([&] {
      bool Equal = true;
      forEachPiece(of(A), of(B), [&](const auto &X, const auto &Y) {
        Equal = Equal && at::equal(X, Y);
      });
      return Equal;
    });
  }

  bool isAll(const Tensor &T, double Value) override {
    return guarded([&] { return of(T).eq(Value).all().item<bool>(); });
  }

  void touch(const Tensor &Memory) override {
    guarded([&] { of(Memory).sum(); });
  }

  std::vector<double> sample(const Tensor &From, int64_t Count) override {
    return guarded([&] {
      if (From.elements() == 0)
        return std::vector<double>();
      at::Tensor Flat = inMemoryOrder(of(From));
      return toVector(
          Flat.slice(0, 0, Flat.numel(), stepFor(Flat.numel(), Count)));
    });
  }

  double relativeError(const Tensor &Expected, const Tensor &Actual,
                       double Least) override {
    return guarded([&] {
      double Largest = 0;
      forEachPiece(of(Expected), of(Actual), [&](const auto &X, const auto &Y) {
        at::Tensor Shares =
            (widen(X) - widen(Y)).abs() / widen(X).abs().clamp_min(Least);
        Largest = std::max(Largest, normOf(Shares.nan_to_num_(0, 0), INFINITY));
      });
      return Largest;
    });
  }

  std::function<void()> product(int64_t Size, bool InHalf) override {
    return guarded([&]() -> std::function<void()> {
      py::object Start =
          package("products", "on_tensor_cores")(Size, InHalf, Device);
      return [Start] { guarded([&] { Start(); }); };
    });
  }

  Magnitude measure(const Tensor &T) override {
    Magnitude Found;
    double Squares = 0;
    guarded([&] {
      forEachPiece(of(T), of(T), [&](const at::Tensor &Raw, const auto &) {
        at::Tensor Piece = widen(Raw);
        double Sum = sumOfSquares(Piece);
        if (!std::isfinite(Sum)) {
          Found.NaNs += at::count_nonzero(Piece.isnan()).item<int64_t>();
          Found.Infinities += at::count_nonzero(Piece.isinf()).item<int64_t>();
          Sum = sumOfSquares(Piece.abs().nan_to_num_(0, 0, 0));
        }
        Squares += Sum;
      });
    });
    if (int64_t Finite = T.elements() - Found.NaNs - Found.Infinities)
      Found.RootMeanSquare = std::sqrt(Squares / double(Finite));

    std::vector<double> Sizes;
    for (double Value : sample(T, 256))
      if (Value != 0 && std::isfinite(Value))
        Sizes.push_back(std::abs(Value));
    std::sort(Sizes.begin(), Sizes.end());
    // A value that fills much of it, as a mask's -1e9 does, says nothing of the
    // rest.
    std::vector<double> Varied;
    for (double Size : Sizes)
      if (size_t(std::count(Sizes.begin(), Sizes.end(), Size)) <=
          std::max<size_t>(Sizes.size() / 8, 1))
        Varied.push_back(Size);
    Found.LowerQuartile = Varied.empty() ? 0 : Varied[Varied.size() / 4];
    return Found;
  }

  Difference compare(const Tensor &Expected, const Tensor &Actual,
                     Tolerance Within) override {
    return guarded([&] {
      Difference Sum;
      int64_t Done = 0;
      forEachPiece(of(Expected), of(Actual), [&](const auto &E, const auto &A) {
        Difference Piece = comparePiece(E, A, Within);
        if (Piece.Mismatches && !Sum.Mismatches) {
          Sum.Index = Done + Piece.Index;
          Sum.Expected = Piece.Expected;
          Sum.Actual = Piece.Actual;
        }
        Sum.Mismatches += Piece.Mismatches;
        Sum.SquaredError += Piece.SquaredError;
        Sum.MaxError = std::max(Sum.MaxError, Piece.MaxError);
        Sum.MaxMatchedError =
            std::max(Sum.MaxMatchedError, Piece.MaxMatchedError);
        Done += E.numel();
      });
      return Sum;
    });
  }

  std::vector<std::vector<double>> blockMeans(const Tensor &A, const Tensor &B,
                                              int64_t Blocks) override {
    return guarded([&] {
      int64_t Step = stepFor(A.elements(), PieceElements / 4);
      auto Cut = [&](const Tensor &T) {
        at::Tensor Kept = of(T).reshape(-1).slice(0, 0, T.elements(), Step);
        Kept = Kept.slice(0, 0, Kept.numel() / Blocks * Blocks);
        return (Kept.is_complex() ? Kept.abs() : Kept)
            .to(at::kDouble)
            .reshape({Blocks, -1});
      };
      at::Tensor X = Cut(A), Gap = (X - Cut(B)).abs_();
      return std::vector{toVector(X.mean(1)), toVector((X * X).mean(1)),
                         toVector(X.eq(0).to(at::kDouble).mean(1)),
                         toVector(Gap.mean(1)), toVector((Gap * Gap).mean(1))};
    });
  }

  std::pair<int64_t, double> strongestEcho(const Tensor &A,
                                           const Tensor &B) override {
    constexpr int64_t MaxElements = 1 << 16;
    return guarded([&] {
      auto Cut = [&](const Tensor &T) {
        at::Tensor Kept = of(T).reshape(-1).slice(0, 0, MaxElements).cpu();
        return (Kept.is_complex() ? Kept.abs() : Kept).to(at::kDouble);
      };
      at::Tensor Signs = (Cut(A) - Cut(B)).nan_to_num_().sign_();
      int64_t Count = Signs.numel();
      at::Tensor Power = at::fft_rfft(Signs, 2 * Count).abs().square_();
      at::Tensor Sums = at::fft_irfft(Power).slice(0, 0, Count).abs_();
      auto Lag = Sums.slice(0, 1).argmax().item<int64_t>() + 1;
      return std::pair(Lag, Sums[Lag].item<double>() /
                                std::sqrt(Sums[0].item<double>() + 1));
    });
  }

  std::vector<uint64_t> search(Extent Memory, uint64_t Step,
                               const Tensor &Wanted,
                               Tolerance Within) override {
    constexpr int64_t Probes = 6, MaxFound = 8;
    return guarded([&] {
      std::vector<uint64_t> Found;
      at::Tensor Flat = inMemoryOrder(of(Wanted));
      if (Flat.numel() != Wanted.elements() || Flat.nbytes() > Memory.Bytes)
        return Found;
      int64_t Spacing = stepFor(Flat.numel(), 1024);
      at::Tensor Sample = widen(Flat.slice(0, 0, Flat.numel(), Spacing).cpu());
      at::Tensor Largest =
          std::get<1>(Sample.abs().topk(std::min(Probes, Sample.numel())));

      Tensor Column = Wanted;
      Column.Storage = Memory.Data;
      Column.StorageBytes = Memory.Bytes;
      Column.Sizes = {int64_t((Memory.Bytes - Flat.nbytes()) / Step + 1)};
      Column.Strides = {int64_t(Step) / Wanted.ElementBytes};
      at::Tensor Fits;
      for (int64_t I = 0; I < Largest.numel(); ++I) {
        auto Index = Largest[I].item<int64_t>();
        Column.Offset = Index * Spacing;
        at::Scalar Value = Sample[Index].item();
        double Bound = Within.Absolute +
                       Within.Relative * Sample[Index].abs().item<double>();
        at::Tensor Near = (widen(of(Column)) - Value).abs().le(Bound);
        Fits = Fits.defined() ? Fits.logical_and_(Near) : Near;
      }
      at::Tensor Places = Fits.cpu().nonzero().flatten().slice(0, 0, MaxFound);
      for (double Place : toVector(Places))
        Found.push_back(uint64_t(Place) * Step);
      return Found;
    });
  }

private:
  at::Tensor of(const Tensor &T) const { return view(T, Device); }

  at::Device Device;
};

} // namespace

std::unique_ptr<TensorMath> createMath(at::Device Device) {
  return std::make_unique<TorchMath>(Device);
}

} // namespace kassay
