import { type ReactNode, useLayoutEffect, useState, useSyncExternalStore } from 'react';
import { IconButton } from './icon.tsx';

const KEY = 'brazier-theme';
const SYSTEM = matchMedia('(prefers-color-scheme: dark)');

function watchSystem(listener: () => void): () => void {
  SYSTEM.addEventListener('change', listener);
  return () => SYSTEM.removeEventListener('change', listener);
}

/** The system's theme holds until another is chosen. */
export function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.dataset.theme = chosen;
    localStorage.setItem(KEY, chosen);
  }, [chosen]);
  const prefersDark = useSyncExternalStore(watchSystem, () => SYSTEM.matches);
  const isDark = chosen ? chosen === 'dark' : prefersDark;
  const other = isDark ? 'light' : 'dark';
  return (
    <IconButton icon={isDark ? 'sun' : 'moon'} label={`Use the ${other} theme`} onClick={() => setChosen(other)} />
  );
}
