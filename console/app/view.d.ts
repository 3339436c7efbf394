// The console's own types. Those of the API are generated, in types.d.ts.

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export type Content = Node | string | false | null | undefined | Content[];

/** One visit to a screen. `load` runs at every refresh, and `draw` whenever time has moved on. */
export interface Screen<Data> {
  title(): string;
  load(): Promise<Data>;
  draw(data: Data): Content;
}
