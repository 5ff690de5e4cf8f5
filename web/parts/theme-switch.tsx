import { type ReactNode, useLayoutEffect, useState } from 'react';
import { IconButton } from './icon.tsx';

const KEY = 'brazier-theme';

/** The system's theme holds until another is chosen. */
export function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.dataset.theme = chosen;
    localStorage.setItem(KEY, chosen);
  }, [chosen]);
  const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const other = isDark ? 'light' : 'dark';
  return (
    <IconButton icon={isDark ? 'sun' : 'moon'} label={`Use the ${other} theme`} onClick={() => setChosen(other)} />
  );
}
