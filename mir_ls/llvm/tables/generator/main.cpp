// Answers questions about LLVM's targets. It knows nothing of the table format.
//
// Each line of input is a question and its arguments, separated by tabs. Each gets one line of
// JSON, which is null if LLVM refused the subtarget or crashed on it.

#include "probe.h"

#include "llvm/Support/TargetSelect.h"
#include <iostream>
#include <sys/resource.h>

namespace tables {

static json::Value answer(StringRef Question, ArrayRef<StringRef> Arguments) {
  if (Question == "architectures")
    return describeArchitectures(Arguments);
  if (Question == "intrinsics")
    return describeIntrinsics();

  Probe P(Arguments[0], Arguments[1], Arguments[2], Arguments[3]);
  if (Question == "processors")
    return describeProcessors(P);
  if (Question == "subtarget")
    return describeSubtarget(P);
  if (Question == "operand_classes")
    return describeOperandClasses(P);
  if (Question == "class_modes")
    return describeClassModes(P);
  if (Question == "register_file")
    return describeRegisterFile(P);
  if (Question == "instructions")
    return Object{{"opcodes", describeOpcodes(P)},
                  {"serializable", describeSerializableNames(P)},
                  {"uniformity", describeUniformity(P)}};
  return nullptr;
}
} // namespace tables

int main() {
  using namespace llvm;
  rlimit NoCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &NoCoreFiles);
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();

  // Read it all first: a child that exits would move the position of a shared input file.
  std::vector<std::string> Lines;
  for (std::string Line; std::getline(std::cin, Line);)
    Lines.push_back(Line);

  for (StringRef Line : Lines) {
    SmallVector<StringRef> Fields;
    Line.split(Fields, '\t');
    int Status = tables::isolated([&] {
      outs() << tables::answer(Fields[0], ArrayRef(Fields).drop_front());
      outs().flush();
      return 0;
    });
    outs() << (Status < 0 ? "null\n" : "\n");
    outs().flush();
  }
}
