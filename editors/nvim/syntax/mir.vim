" LLVM Machine IR: YAML fields around an IR module and function bodies, with lit's comments.
if exists('b:current_syntax')
  finish
endif

syntax match mirKey '\<[A-Za-z][-A-Za-z0-9_]*\ze:\%(\s\|$\)'
syntax match mirMarker '^\%(---\|\.\.\.\)'
syntax keyword mirBoolean true false
syntax match mirQuoted "'[^']*'" contains=mirVirtual,mirPhysical,mirBlock
syntax match mirYamlComment '\%(^\|\s\)\zs#.*' contains=mirDirective

" A block of text ends at the first line that is not indented.
syntax region mirBody matchgroup=mirKey start='^body:\s*|.*' end='^\ze\S' contains=@mirCode
syntax region mirIr matchgroup=mirMarker start='^---\s*|.*' end='^\ze\S' contains=@mirIrCode
syntax cluster mirCode contains=mirOpcode,mirType,mirFlag,mirList,mirLabel,mirClass,mirSubreg,
      \mirVirtual,mirPhysical,mirBlock,mirObject,mirGlobal,mirNumber,mirString,mirComment,
      \mirMnemonic
syntax cluster mirIrCode contains=mirIrKeyword,mirIrType,mirIrValue,mirGlobal,mirNumber,mirString,
      \mirComment

syntax match mirNumber '-\=\<\%(f\=0x\x\+\|\d\+\%(\.\d\+\%(e[-+]\=\d\+\)\=\)\=\)\>'
syntax match mirOpcode '\<\%(f\=0x\)\@![a-z0-9]*\u\w*\>' contained
syntax match mirType '\<\%([spif]\|bf\)\d\+\>' contained
syntax match mirFlag '\<\%(implicit-def\|implicit\|def\|dead\|killed\|undef\|internal\|renamable\|early-clobber\|tied-def\|debug-[a-z-]\+\|frame-setup\|frame-destroy\|nofpexcept\|nonnull\|bb-prolog\|lr-split\|mmra\|nuw\|nsw\|load\|store\|volatile\|from\|into\|align\|addrspace\)\>' contained
syntax match mirList '\<\%(successors\|liveins\)\ze:' contained
syntax match mirLabel '\<bb\.\d\+[-A-Za-z0-9_.$]*' contained
syntax match mirVirtual '%[-A-Za-z0-9_$]\+' contained nextgroup=mirSubreg,mirClass
syntax match mirSubreg '\.\h\w*' contained nextgroup=mirClass
syntax match mirMnemonic '\s\@1<=\.\a\w*' contained
syntax match mirClass ':\zs\h\w*' contained
syntax match mirPhysical '\$\w\+' contained
syntax match mirBlock '%bb\.\d\+[-A-Za-z0-9_.$]*' contained
syntax match mirObject '%\%(stack\|fixed-stack\|const\|jump-table\|subreg\|ir\|ir-block\)\.[-A-Za-z0-9_.$]*' contained
syntax match mirGlobal '@[-A-Za-z0-9_.$]\+' contained
syntax match mirString '"[^"]*"' contained
syntax match mirComment ';.*\|/\*.\{-}\*/' contained contains=mirDirective
syntax match mirDirective '\%([;#]\s*\)\@8<=\u[-A-Z0-9_]*:' contained

syntax keyword mirIrKeyword define declare attributes target global constant ret br call contained
syntax keyword mirIrKeyword load store alloca phi getelementptr unreachable addrspace contained
syntax match mirIrType '\<\%(i\d\+\|ptr\|void\|half\|bfloat\|float\|double\)\>' contained
syntax match mirIrValue '%[-A-Za-z0-9_.$]\+' contained

syntax sync match mirBodySync grouphere mirBody '^body:'
syntax sync match mirIrSync grouphere mirIr '^---\s*|'
syntax sync match mirYamlSync grouphere NONE '^\%(name:\|\.\.\.\)'

highlight default link mirKey Identifier
highlight default link mirMarker PreProc
highlight default link mirBoolean Boolean
highlight default link mirQuoted String
highlight default link mirString String
highlight default link mirNumber Number
highlight default link mirYamlComment Comment
highlight default link mirComment Comment
highlight default link mirDirective SpecialComment
highlight default link mirOpcode Function
highlight default link mirType Type
highlight default link mirClass Type
highlight default link mirSubreg Special
highlight default link mirFlag Keyword
highlight default link mirList Keyword
highlight default link mirLabel Label
highlight default link mirBlock Label
highlight default link mirVirtual Identifier
highlight default link mirPhysical Constant
highlight default link mirObject Constant
highlight default link mirMnemonic Constant
highlight default link mirGlobal Constant
highlight default link mirIrKeyword Keyword
highlight default link mirIrType Type
highlight default link mirIrValue Identifier
highlight default link @lsp.mod.divergent.mir DiagnosticWarn
highlight default link @lsp.mod.laneMask.mir DiagnosticInfo

let b:current_syntax = 'mir'
