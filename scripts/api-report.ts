// Compares the library's public surface with api-report.txt, or with --write updates that file. The surface is
// every export of src/index.ts, and every type of this project that their signatures mention, exported or not.
import { readFileSync, writeFileSync } from 'node:fs';
import { diffLines } from 'diff';
import ts from 'typescript';

const ENTRY = 'src/index.ts';
const REPORT = 'scripts/api-report.txt';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const program = ts.createProgram([ENTRY], ts.parseJsonConfigFileContent(config, ts.sys, '.').options);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

const entry = checker.getSymbolAtLocation(program.getSourceFile(ENTRY) as ts.SourceFile) as ts.Symbol;
const exported = checker.getExportsOfModule(entry);

const resolved = (symbol: ts.Symbol): ts.Symbol =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

const isOurs = (node: ts.Node): boolean => !node.getSourceFile().fileName.includes('node_modules');

const isPrivate = ({ name }: ts.ClassElement): boolean => name !== undefined && ts.isPrivateIdentifier(name);

/** Grows while it is iterated over, as signatures mention further types. */
const symbols = new Set(exported.map(resolved));

function noteMentionedTypes(node: ts.Node): void {
  // The compiler attaches the symbol to the names in a type that it has synthesised.
  const found = ts.isIdentifier(node) && (Reflect.get(node, 'symbol') ?? checker.getSymbolAtLocation(node));
  const symbol = found ? resolved(found) : undefined;
  const kinds = ts.SymbolFlags.Class | ts.SymbolFlags.Interface | ts.SymbolFlags.TypeAlias;
  if (symbol && symbol.flags & kinds && symbol.declarations?.some(isOurs)) symbols.add(symbol);
  node.forEachChild(noteMentionedTypes);
}

function print(node: ts.Node, origin: ts.Node): string {
  noteMentionedTypes(node);
  return printer.printNode(ts.EmitHint.Unspecified, node, origin.getSourceFile());
}

/** `name: type`, for a value or a class member, whose type may be inferred. */
function typeOf(name: string, type: ts.Type, origin: ts.Node): string {
  const flags = ts.NodeBuilderFlags.NoTruncation | ts.NodeBuilderFlags.MultilineObjectLiterals;
  const node = checker.typeToTypeNode(type, undefined, flags | ts.NodeBuilderFlags.UseAliasDefinedOutsideCurrentScope);
  return `${name}: ${node ? print(node, origin) : 'unknown'};`;
}

/** Users cannot construct a class that is not exported, so its constructor is not public. */
function describeClass(node: ts.ClassDeclaration, isExported: boolean): string {
  const members = node.members.flatMap((member) => {
    if (ts.isConstructorDeclaration(member) && isExported) {
      const parameters = member.parameters.map((each) => print(each, node));
      return [`constructor(${parameters.join(', ')});`];
    }
    if (!member.name || isPrivate(member)) return [];
    return [typeOf(member.name.getText(), checker.getTypeAtLocation(member), node)];
  });
  const head = [`class ${node.name?.text}`, ...(node.heritageClauses ?? []).map((each) => print(each, node).trim())];
  return `${head.join(' ')} {\n${members.map((line) => `    ${line}\n`).join('')}}`;
}

function describe(symbol: ts.Symbol, node: ts.Declaration): string {
  if (ts.isClassDeclaration(node)) return describeClass(node, exported.map(resolved).includes(symbol));
  const isType = ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node);
  return isType
    ? print(node, node).replace(/^export /, '')
    : typeOf(symbol.name, checker.getTypeOfSymbol(symbol), node);
}

function report(): string {
  const declarations: string[] = [];
  for (const symbol of symbols) declarations.push(...(symbol.declarations ?? []).map((node) => describe(symbol, node)));
  const names = exported.map(({ name }) => `export ${name}`);
  return `${[names.sort().join('\n'), ...new Set(declarations.sort())].join('\n\n')}\n`;
}

const current = report();
if (process.argv.includes('--write')) writeFileSync(REPORT, current);
const changes = diffLines(readFileSync(REPORT, 'utf8'), current).filter(({ added, removed }) => added || removed);
for (const { added, value } of changes) console.error(value.trimEnd().replace(/^/gm, added ? '+ ' : '- '));
if (changes.length > 0) {
  console.error(
    '\nThe public API has changed. What a release exported must keep working, if need be through src/compat.ts.',
    'If it does, run "npm run api -- --write".',
  );
  process.exitCode = 1;
}
